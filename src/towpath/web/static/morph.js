// Make a node's children like another's, keeping what the reader has typed, opened, focused or scrolled.

const isSame = (a, b) => a.nodeName === b.nodeName && a.id === b.id;

export function morph(old, fresh) {
  const wanted = new Set([...fresh.children].map((each) => each.id));
  const named = new Map();
  for (const each of [...old.children].filter((each) => each.id)) {
    if (wanted.has(each.id)) named.set(each.id, each);
    else each.remove();
  }
  let next = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    // What has no id is white space or is matched by place, so a named node need not move for it.
    const twin = node.id ? named.get(node.id) : next;
    while (node.id && twin && next && next !== twin && !next.id) next = dropped(next);
    if (!twin || !isSame(twin, node)) {
      old.insertBefore(node, next);
      continue;
    }
    if (twin === next) next = next.nextSibling;
    else old.insertBefore(twin, next);
    if (!twin.isEqualNode(node)) update(twin, node);
  }
  while (next) next = dropped(next);
}

function dropped(node) {
  const after = node.nextSibling;
  node.remove();
  return after;
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morph(old, fresh);
}
