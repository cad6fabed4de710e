"""Structure that is shown only by white space, as in a README, a rendered man page or --help output."""
