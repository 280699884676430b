"""What the algorithms share: operands, the rules for types, outputs, segments and the trial of associativity."""
