async () => {
  return ["jo.doe-x@example.com", "no at"].map((mail) => [
    /^[\w-.]+@[\w-]+\.\w{2,}$/.test(mail),
    /\@/.test(mail),
    "Hi {{name}}".replace(/{{(\w+)}}/g, mail),
  ]);
};
