async () => {
  const p = new URLSearchParams("tag=a&s=1&tag=b&tag=c");
  p.delete("tag", "b");
  const tags = p.getAll("tag");
  p.set("tag", "z");
  return [tags, p.size, p.has("s", "2"), p.get("x"), `${p}`];
};
