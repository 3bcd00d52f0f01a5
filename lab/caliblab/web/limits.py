"""What fits in a browser tab."""

MAX_BYTES = 250_000_000
MAX_SCORES = 10_000_000  # rows times score columns
TOO_LARGE = (
    f"The page takes files of up to {MAX_BYTES // 10**6} MB and {MAX_SCORES // 10**6} million "
    "scores. For more, run: caliblab report FILE --html report.html"
)
