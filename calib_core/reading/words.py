"""What a header says about its column. It ranks the columns that the values allow."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, TypeAlias

ScoreWord: TypeAlias = Literal["log-probability", "logit", "probability", "score"]
Role: TypeAlias = Literal["predicted", "truth", "label", "class", "correct", "bookkeeping"]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PROBABILITY = _set(
    "prob probs proba probas probability probabilities phat pyx softmax sigmoid posterior "
    "propensity conf confs confidence confidences distribution yprob yproba wahrscheinlichkeit "
    "calibrated probabilite probabilidad probabilidade 概率 几率 機率 置信度"
)
_SCORE = _set("p score scores scored risk likelihood certainty yscore 得分 分数 评分 分值")
_LOGIT = _set("logit logits logodds margin margins")
_MEASURE = _set(
    "rating ratings stars likert decile percentile points severity relevance similarity sim "
    "cosine distance dist euclidean perplexity ppl entropy uncertainty 评级 相似度 距离"
)
_ANSWER = _set("answer answers letter option choice")
_OF_THE_MODEL = _set("model llm extracted parsed chosen selected generated")
_LOG_PROBABILITY = _set("logp logprob logprobs logproba logsoftmax")
_PREDICTED = _set(
    "pred preds predict predicted prediction predictions ypred yhat hat argmax output "
    "outputs guess forecast inferred estimate estimated top 预测 預測"
)
_ROLES: dict[Role, frozenset[str]] = {
    "truth": _set(
        "true truth ytrue actual actuals gold groundtruth gt obs observed reference references "
        "expected 真实 实际 真值 真實 實際"
    ),
    "correct": _set("correct correctness hit right acc accuracy em 正确"),
    "label": _set("label labels lbl target targets outcome outcomes y answer 标签 標籤 标注 目标"),
    "class": _set("class classes category tags 类别 分类 類別"),
}
_BOOKKEEPING = _set(
    "id ids idx index inst row fold folds repeat resample split seed epoch batch unnamed "
    "group sex gender error year month day weight sample 编号 序号 性别"
)
_FILLER = _set(
    "y test val valid validation value values id ids idx index name ground model class is of pos "
    "positive pct percent log odds function formula max letter option choice 值 是否"
)
_COUNT = _set("count counts cnt rows nrows rowcount numrows countstar 数量 计数 频数")
_FREQUENCY = _set("n freq frequency")
_WEIGHT = re.compile(
    "(sample|sampling|case|survey|row|instance|example|obs|class|design|final|importance|ipw?|p)?"
    "(weights?|wt|wgt|w)|ipw|iptw|fnlwgt|gewicht|poids|peso|(样本)?权重"
    "|(sample|sampling|inclusion|selection)(rate|fraction|prob|probability)"
)
_MODEL = _set("model version method algorithm classifier learner estimator variant 模型")
_KNOWN = _PROBABILITY.union(
    _SCORE, _LOGIT, _LOG_PROBABILITY, _PREDICTED, {"decision"}, *_ROLES.values()
)
# Chinese has no spaces, so its words are looked for by name, the longest first.
_ALL_WORDS = _KNOWN.union(_MEASURE, _FILLER, _COUNT, _BOOKKEEPING, _MODEL)
_CHINESE_WORDS = sorted(word for word in _ALL_WORDS if not word.isascii())
_CHINESE = "|".join(sorted(_CHINESE_WORDS, key=len, reverse=True))
_WORD = re.compile(rf"{_CHINESE}|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_]")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """A header's words, in lower case and without accents."""
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", name[:200]) if not unicodedata.combining(c)
    )
    return tuple(word.lower() for word in _WORD.findall(plain))


def is_plain(name: str) -> bool:
    """Whether a name is made of telling words alone: "y_true", but not "target_region"."""
    found = {word for word in words(name) if not word.isdigit()}
    return bool(found & _KNOWN) and found <= _KNOWN | _FILLER


def score_word(name: str) -> ScoreWord | None:
    """Which kind of scores a header names; "score" if it names scores but no scale."""
    found = set(words(name))
    if found & _LOG_PROBABILITY or ("log" in found and found & (_PROBABILITY | {"p"})):
        return "log-probability"
    if found & _LOGIT or {"log", "odds"} <= found or {"decision", "function"} <= found:
        return "logit"
    if found & _PROBABILITY:
        return "probability"
    if "raw" in found and found & {"formula", "prediction"}:  # CatBoost and Spark
        return "logit"
    return "score" if found & (_SCORE | _PREDICTED | {"decision"}) else None


def role(name: str) -> Role | None:
    """What a header says of a column of classes."""
    parts = words(name)
    found = set(parts)
    if found & _ROLES["truth"] and not found & (_PREDICTED - {"output", "top"}):
        return "truth"
    is_the_models_answer = found & _ANSWER and found & _OF_THE_MODEL
    if found & _PREDICTED or "scored" in found or is_the_models_answer:
        return "correct" if "correct" in found else "predicted"
    if parts in (("y",), ("y", "test"), ("y", "val")):
        return "truth"
    # "correct_answer" holds the answer, but "answer_correct" says whether it was right.
    if parts[:1] == ("correct",) and found & (_ROLES["label"] | _ROLES["class"] | _ANSWER):
        return "truth"
    if found & _BOOKKEEPING and all(word in _BOOKKEEPING or word.isdigit() for word in found):
        return "bookkeeping"
    return next((role for role, telling in _ROLES.items() if found & telling), None)


def may_say_predicted(name: str) -> bool:
    """Whether a header is one that some files give to the prediction, and others to the truth."""
    return not {"decision", "response"}.isdisjoint(words(name))


def says_measure(name: str) -> bool:
    """Whether a header names a rating, a distance or the like, which is no probability."""
    return not _MEASURE.isdisjoint(words(name)) and score_word(name) in (None, "score")


def says_answer(name: str) -> bool:
    return not {"answer", "answers", "response"}.isdisjoint(words(name))


def says_tokens(name: str) -> bool:
    return not {"token", "tokens"}.isdisjoint(words(name))


def says_probability(name: str) -> bool:
    return not _PROBABILITY.isdisjoint(words(name))


def says_confidence(name: str) -> bool:
    return bool(set(words(name)) & {"conf", "confs", "confidence", "confidences", "max", "置信度"})


def says_percent(name: str) -> bool:
    return "%" in name or bool(set(words(name)) & {"pct", "percent", "percentage"})


def says_count(name: str) -> bool:
    return "".join(word for word in words(name) if word != "1") in _COUNT


def may_say_count(name: str) -> bool:
    return says_count(name) or name.lower() in _FREQUENCY


def says_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch("".join(words(name))))


def says_model(name: str) -> bool:
    return not _MODEL.isdisjoint(words(name))


def lists_classes(name: str) -> bool:
    return bool(set(words(name)) & {"labels", "classes", "names", "categories"})


def names_a_field(key: str) -> bool:
    """Whether a record's key says what the value is, and so is no class name."""
    return is_plain(key) and not any(w.isdigit() or w == "true" for w in words(key))
