string name
bool value
