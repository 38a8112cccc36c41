"""Random names and values, and YAML in the many styles that people write.

Names come from small pools, so that objects collide and refer to each other.
"""
import io
import random

import yaml

NAMES = ["web", "db", "api", "web-db"]
NAMESPACES = ["default", "shop", "edge"]
KEYS = ["app", "tier", "a.io/b", "k2", "k10", "Z", "_x", "on"]
TEXTS = ["x", "blue", "web", "1", "true", "yes", "1.10", "", "a: b", "12:30", "null", "é✓", "0755",
         "one\ntwo\n", "trailing \nblank", " lead", "$(V0)", "a$$b-$(V1)", "<&>", "a.b.c", "😀",
         "long words " * 12, "2001-01-01", "- x", "it's", "#", "1e3", "tab\there", "$(V0)-$(V0)",
         "http://web:80/a?b=c", "--flag=a,b", "*", "{x}", "\nafter a break", "two breaks\n\n", "~"]
SPELLINGS = ["0x1F", "0o17", "0755", "1_000", "1.0", "1e3", "1234567.5", "089", "True", "~", "",
             "null", "yes", "2001-01-01", "2001-01-01T10:00:00.50+02:00", "-0.000001", "1e21", "+5",
             "8080", "false", "0.5", "12345678"]


class Unquoted(str):
    """Text that is written as it is, and so may be read as another type."""


class Document(str):
    """JSON or YAML in a string. `content` is what it holds."""


class Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return not isinstance(data, (dict, list))


def represent_unquoted(dumper, text):
    tag = dumper.resolve(yaml.ScalarNode, str(text), (True, False))
    return yaml.ScalarNode(tag, str(text), style="")


Dumper.add_representer(Unquoted, represent_unquoted)
Dumper.add_representer(Document, lambda dumper, text: dumper.represent_str(str(text)))


def paths_of(value, prefix=()):
    """Yields the path and value of everything below `value`."""
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield (*prefix, key), child
        if isinstance(child, (dict, list)):
            yield from paths_of(child, (*prefix, key))


def children_of(node):
    if isinstance(node, yaml.MappingNode):
        return [value for _, value in node.value]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def fits_brackets(node):
    """A blank or a time cannot be written there without quotes."""
    if isinstance(node, yaml.ScalarNode):
        return node.style != "" or (node.value != "" and ":" not in node.value)
    return all(map(fits_brackets, children_of(node)))


class Dice(random.Random):
    def maybe(self, chance=0.5):
        return self.random() < chance

    def some(self, make, most=2, least=1):
        return [make() for _ in range(self.randint(least, most))]

    def fields(self, chance=0.5, **makers):
        return {key: make() for key, make in makers.items() if self.maybe(chance)}

    def name(self):
        return self.choice(NAMES)

    def named(self):
        return {"name": self.name()}

    def namespace(self):
        return self.choice(NAMESPACES)

    def text(self):
        return self.choice(TEXTS)

    def scalar(self):
        return Unquoted(self.choice(SPELLINGS)) if self.maybe(0.3) else self.text()

    def pairs(self, make=None):
        return {self.choice(KEYS): (make or self.text)() for _ in range(self.randint(1, 3))}

    def labels(self):
        return self.pairs(lambda: self.choice(["x", "blue", "1", "true"]))

    def restyle(self, node):
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = self.maybe(0.08) and fits_brackets(node)
        elif node.style is None and node.tag.endswith(":str") and self.maybe(0.15):
            node.style = self.choice("|>" if "\n" in node.value else "'\"")
        for child in children_of(node):
            self.restyle(child)

    def dump(self, *documents):
        """A map or list that a document holds twice gets an anchor."""
        nodes = [Dumper(io.StringIO(), sort_keys=False).represent_data(each) for each in documents]
        for node in nodes:
            self.restyle(node)
            node.flow_style = False
        return yaml.serialize_all(nodes, Dumper=Dumper, allow_unicode=True)
