"""One small adapter per platform. Marks and visibility are settled before an adapter runs."""
