async () => {
  return ["ＡＢＣ１２３", "ﬁnance", "e\u0301", "㈱ｶﾞｽ", "한글", "½"].map((s) =>
    ["NFC", "NFD", "NFKC", "NFKD"].map((f) => s.normalize(f)),
  );
};
