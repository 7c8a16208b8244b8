async () => {
  const u = new URL("https://example.com/?utm_source=a&id=7%208&utm_term=b");
  for (const k of [...u.searchParams.keys()]) if (k.startsWith("utm_")) u.searchParams.delete(k);
  const clean = u.href;
  u.search = "?z=1";
  return [clean, [...u.searchParams]];
};
