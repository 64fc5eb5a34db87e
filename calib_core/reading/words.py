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
_LOGIT = _set("logit logits logodds margin margins raw")
_LOG_PROBABILITY = _set("logp logprob logprobs logproba logsoftmax")
_PREDICTED = _set(
    "pred preds predict predicted prediction predictions ypred yhat hat argmax decision output "
    "outputs guess forecast inferred estimate estimated top 预测 預測"
)
_ROLES: dict[Role, frozenset[str]] = {
    "truth": _set(
        "true truth ytrue actual actuals gold groundtruth gt obs observed reference references "
        "expected 真实 实际 真值 真實 實際"
    ),
    "correct": _set("correct correctness hit right 正确"),
    "label": _set("label labels lbl target targets outcome outcomes y 标签 標籤 标注 目标"),
    "class": _set("class classes category 类别 分类 類別"),
}
_BOOKKEEPING = _set(
    "id ids idx index inst row fold folds repeat resample split seed epoch batch unnamed "
    "group sex gender error year month day weight sample 编号 序号 性别"
)
_FILLER = _set(
    "y test val valid validation value values id ids idx index name ground model class is of pos "
    "positive pct percent log odds function formula max 值 是否"
)
_COUNT = _set("count counts cnt rows nrows rowcount numrows countstar 数量 计数 频数")
_FREQUENCY = _set("n freq frequency")
_WEIGHT = re.compile(
    "(sample|sampling|case|survey|row|instance|example|obs|class|design|final|importance|ipw?|p)?"
    "(weights?|wt|wgt|w)|ipw|iptw|fnlwgt|gewicht|poids|peso|(样本)?权重"
)
_ID = _set("id uid uuid guid patient subject user customer account session 编号")
_TIME = _set("date time timestamp year month week day hour minute")
_MODEL = _set("model version method algorithm classifier learner estimator variant 模型")
_KNOWN = _PROBABILITY.union(_SCORE, _LOGIT, _LOG_PROBABILITY, _PREDICTED, *_ROLES.values())
_CHINESE = "|".join(
    sorted((w for w in _KNOWN | _FILLER | _COUNT | _BOOKKEEPING | _MODEL if not w.isascii()),
           key=lambda word: (-len(word), word))
)  # fmt: skip
_WORD = re.compile(rf"{_CHINESE}|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_]")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", name[:200]) if not unicodedata.combining(c)
    )
    return tuple(word.lower() for word in _WORD.findall(plain))


def is_plain(name: str) -> bool:
    """Whether a name is made of telling words alone: "y_true", but not "target_region"."""
    found = {word for word in words(name) if not word.isdigit()}
    return bool(found & _KNOWN) and found <= _KNOWN | _FILLER


def score_word(name: str) -> ScoreWord | None:
    found = set(words(name))
    if found & _LOG_PROBABILITY or ("log" in found and found & (_PROBABILITY | {"p"})):
        return "log-probability"
    if found & (_LOGIT - {"raw"}) or {"log", "odds"} <= found or {"decision", "function"} <= found:
        return "logit"
    if found & _PROBABILITY:
        return "probability"
    if {"raw", "formula"} <= found or {"raw", "prediction"} <= found:
        return "logit"
    return "score" if found & (_SCORE | _PREDICTED) else None


def role(name: str) -> Role | None:
    """What the name says of a column of classes."""
    found = set(words(name))
    if found & _ROLES["truth"] and not found & (_PREDICTED - {"output", "decision", "top"}):
        return "truth"
    if found & _PREDICTED or "scored" in found:
        return "correct" if "correct" in found else "predicted"
    if words(name) in (("y",), ("y", "test"), ("y", "val")):
        return "truth"
    if "correct" in found and found & (_ROLES["label"] | _ROLES["class"]):
        return "truth"
    if found and all(word in _BOOKKEEPING or word.isdigit() for word in found):
        return "bookkeeping" if found & _BOOKKEEPING else None
    return next((role for role, telling in _ROLES.items() if found & telling), None)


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


def says_id(name: str) -> bool:
    return not _ID.isdisjoint(words(name)[-1:])


def says_time(name: str) -> bool:
    return not _TIME.isdisjoint(words(name))


def says_model(name: str) -> bool:
    return not _MODEL.isdisjoint(words(name))


def lists_classes(name: str) -> bool:
    return bool(set(words(name)) & {"labels", "classes", "names", "categories"})


def names_a_field(key: str) -> bool:
    """Whether a record's key says what the value is, and so is no class name."""
    return is_plain(key) and not any(w.isdigit() or w == "true" for w in words(key))
