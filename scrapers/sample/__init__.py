"""A loopback site in CNCERT's shape, serving reports whose figures are simulated and say so."""

from scrapers.sample.site import SampleSite

__all__ = ["SampleSite"]
