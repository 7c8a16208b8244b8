async () => {
  return ["https://münchen.example/straße?q=ü", "https://example.com\\a\\b", "s3://Bucket/key 1"].map((s) => {
    const u = new URL(s);
    return [u.href, u.hostname, u.origin];
  });
};
