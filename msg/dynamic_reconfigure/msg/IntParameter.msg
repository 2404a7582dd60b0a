string name
int32 value
