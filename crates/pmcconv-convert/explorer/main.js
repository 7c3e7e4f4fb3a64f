// This module starts the explorer.
