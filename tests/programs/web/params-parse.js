async () => {
  return [...new URLSearchParams("?a=1+2&b&c=%E2%82%AC&d=50%&&e==x&f=%FF")];
};
