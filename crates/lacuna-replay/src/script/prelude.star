# What every script starts with. `standard` holds the builtins that these stand in front of.

# From the name of a string method in starlark-go to its name here.
_RENAMED = {"codepoints": "elems", "codepoint_ords": "codepoints", "elem_ords": "codepoints"}

# The arguments that mean here what these mean in starlark-go.
def _translated(receiver, name, args):
    if not args or name not in ("pop", "replace", "strip", "lstrip", "rstrip"):
        return args
    is_negative = type(args[-1]) == "int" and args[-1] < 0
    if type(receiver) == "list" and is_negative and args[-1] >= -lacuna__len(receiver):
        return args[:-1] + (args[-1] + lacuna__len(receiver),)
    if type(receiver) == "string" and (is_negative if name == "replace" else args == ("",)):
        return args[:-1]
    return args

def lacuna__method(lacuna__receiver, lacuna__name, *args, **kwargs):
    lacuna__before(lacuna__receiver, lacuna__name, args, kwargs)
    name = _RENAMED.get(lacuna__name, lacuna__name)
    given = _translated(lacuna__receiver, name, args)
    result = standard.getattr(lacuna__receiver, name)(*given, **kwargs)
    return lacuna__after(lacuna__receiver, lacuna__name, result)

def lacuna__attribute(whole, name):
    value = standard.getattr(whole, name)
    if type(value) != "function":
        return value
    return lambda *args, **kwargs: lacuna__method(whole, name, *args, **kwargs)

def _checked(name):
    builtin = standard.getattr(standard, name)

    def call(*args, **kwargs):
        lacuna__before(None, name, args, kwargs)
        return lacuna__after(None, name, builtin(*args, **kwargs))

    return call

abs = _checked("abs")
chr = _checked("chr")
dict = _checked("dict")
enumerate = _checked("enumerate")
fail = _checked("fail")
float = _checked("float")
hasattr = _checked("hasattr")
hash = _checked("hash")
int = _checked("int")
list = _checked("list")
max = _checked("max")
min = _checked("min")
ord = _checked("ord")
range = _checked("range")
repr = _checked("repr")
reversed = _checked("reversed")
sorted = _checked("sorted")
str = _checked("str")
tuple = _checked("tuple")
zip = _checked("zip")
len = lacuna__len

def getattr(whole, name, *default):
    return default[0] if default and not hasattr(whole, name) else lacuna__attribute(whole, name)

def print(*args, **kwargs):
    pass

json = struct(
    decode = json_decode,
    encode = json_encode,
    encode_indent = lambda value, **layout: json_indent(json_encode(value), **layout),
    indent = json_indent,
)

yaml = struct(decode = yaml_decode)

def _math(name):
    return lambda *operands: math_apply(name, operands)

math = struct(
    ceil = lambda x: x if type(x) == "int" else int(math_apply("ceil", (x,))),
    floor = lambda x: x if type(x) == "int" else int(math_apply("floor", (x,))),
    e = 2.718281828459045,
    pi = 3.141592653589793,
    **{
        name: _math(name)
        for name in """acos asin atan atan2 copysign cos degrees exp fabs hypot log mod pow radians
                       round sin sqrt tan""".split()
    }
)

_CAPABILITIES = {
    "fs": struct(read = fs_read, exists = fs_exists, glob = fs_glob, write = fs_write),
    "host": struct(call = host_call),
    "http": struct(get = http_get, post = http_post),
    "probe": probe,
}

def lacuna__context(inputs, granted):
    capabilities = {name: _CAPABILITIES[name] for name in granted}
    return struct(inputs = inputs, world = struct(get = world_get), **capabilities)
