string name
bool state
int32 id
int32 parent
