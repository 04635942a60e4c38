"""From the site to archived bytes to printed facts with their evidence; also the sample site."""


class ScrapeError(Exception):
    """The site or a report could not be read. The message names the cause and is shown as it is."""
