"""Everything that decides. No I/O and no clock: facts and the time go in, facts and actions come out."""
