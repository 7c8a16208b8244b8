async () => {
  const u = new URL("HTTPS://jo:pw@CRM.Example.com:8443/a/b?x=1#top");
  return ["href", "origin", "protocol", "username", "host", "hostname", "port", "pathname", "search", "hash"].map(
    (k) => u[k],
  );
};
