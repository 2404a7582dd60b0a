string name
string type
ParamDescription[] parameters
int32 parent
int32 id
