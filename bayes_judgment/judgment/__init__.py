"""RulEx-J: how much of a judgment comes from a rule, and how much from exemplars."""
