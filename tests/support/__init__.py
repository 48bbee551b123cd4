"""What tests share, besides the servers."""
