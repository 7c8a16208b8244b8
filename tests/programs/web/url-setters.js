async () => {
  const u = new URL("http://example.com:443/a");
  u.protocol = "https";
  u.pathname = "/Q1 report/é";
  u.hash = "p 2";
  u.search = "a=b c";
  return [u.href, u.port, JSON.stringify(u)];
};
