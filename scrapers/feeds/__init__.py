"""Tables from an address, a file or NVD's API, each brought into the archive as a delivery."""
