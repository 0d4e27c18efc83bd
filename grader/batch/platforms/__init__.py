"""One module per platform: how its download is named, and what its gradebook looks like."""
