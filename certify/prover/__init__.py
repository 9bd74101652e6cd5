"""From goals to the steps that prove them. Nothing here is trusted."""
