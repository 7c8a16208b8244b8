async () => {
  return ["?page=2", "../teams", "/v2/x", "//cdn.example.com/a", "#n", "", "./a/../b"].map(
    (l) => new URL(l, "https://example.com/v1/workers/7?page=1").href,
  );
};
