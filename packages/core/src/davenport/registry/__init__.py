"""From a typed function to a listed, validated and rendered tool."""
