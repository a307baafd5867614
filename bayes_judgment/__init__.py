"""RulEx-J and iDBM: how people judge and categorize."""
