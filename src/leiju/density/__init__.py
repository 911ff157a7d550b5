"""Groups as dense regions: DBSCAN, HDBSCAN and mean shift."""
