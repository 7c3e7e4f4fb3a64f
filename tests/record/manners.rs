//! pmcstat's exit statuses and warnings.
