async () => {
  return ["José", "李雷", "Ольга", "R2D2", "ok 👍"].map((n) =>
    [/^\p{L}+$/u, /\p{Script=Han}/u, /^\p{Lu}/u, /\p{Extended_Pictographic}/u, /^\w+$/].map((r) => r.test(n)),
  );
};
