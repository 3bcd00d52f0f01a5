import pytest


@pytest.fixture(scope="session")
def built_site(tmp_path_factory):
    """The site, built once, in a sub-folder of an otherwise empty folder."""
    from caliblab.web.builder.site import build_site

    folder = tmp_path_factory.mktemp("www") / "some" / "lab"
    build_site(folder)
    return folder
