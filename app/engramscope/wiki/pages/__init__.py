"""What each type of page says. Nothing here touches the disk."""
