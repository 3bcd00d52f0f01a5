"""Files and data frames in, files out."""
