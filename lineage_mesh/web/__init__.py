"""Serves the web page, whose sources are in web/. It holds no data: it asks the REST API like any client."""
