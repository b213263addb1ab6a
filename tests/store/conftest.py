from support.libraries import database_url, library  # noqa: F401
