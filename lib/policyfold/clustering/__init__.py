"""Leader clustering, centroids, neighbourhoods and settling."""
