"""From GPS fixes to stays, places, trips, routes and habits."""
