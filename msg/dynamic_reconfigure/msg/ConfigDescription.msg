Group[] groups
Config max
Config min
Config dflt
