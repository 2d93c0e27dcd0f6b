"""What a photo has and a scan has not: paper that curls, and several sheets on a table."""
