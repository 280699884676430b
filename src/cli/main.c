#include "command.h"

int main(int argc, char **argv) {
    return wfi_command(argc, argv);
}
