string name
string type
uint32 level
string description
string edit_method
