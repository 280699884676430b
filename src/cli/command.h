/* The `warpfold` command, for its own program and for the Python package's script. */
#pragma once

/* As main(). */
int wfi_command(int argc, char **argv);
