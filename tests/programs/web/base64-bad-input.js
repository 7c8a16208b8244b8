async () => {
  return [
    () => atob("YQ"),
    () => atob(" YW\nJj "),
    () => atob("Y"),
    () => atob("a-b_"),
    () => atob("YQ="),
    () => btoa("€"),
    () => btoa(12),
  ].map((f) => {
    try {
      return f();
    } catch (e) {
      return e.name;
    }
  });
};
