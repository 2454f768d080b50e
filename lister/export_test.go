package lister

// Mount lets the walk learn the routes.
var Mount = mount
