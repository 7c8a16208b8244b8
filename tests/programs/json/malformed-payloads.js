async () => {
  return ["", "{a:1}", "[1,]", "01", "1.", ".5", "'x'", '"a\tb"', "NaN", "\ufeff1", '"\\x41"', "+1", " 1e2 "].map(
    (s) => {
      try {
        return JSON.parse(s);
      } catch (e) {
        return e.name;
      }
    },
  );
};
