"""Every family, by the name that `--family` takes."""

from regstudio.models.families.binomial import BINOMIAL
from regstudio.models.families.family import Family
from regstudio.models.families.gamma import Gamma
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.families.lifetimes import Lognormal, Weibull
from regstudio.models.families.multinomial import MULTINOMIAL
from regstudio.models.families.negative_binomial import NegativeBinomial
from regstudio.models.families.poisson import Poisson
from regstudio.models.families.student_t import StudentT

_ALL: tuple[Family, ...] = (
    GAUSSIAN,
    BINOMIAL,
    MULTINOMIAL,
    Poisson(),
    NegativeBinomial(),
    Gamma(),
    StudentT(),
    Weibull(),
    Lognormal(),
)

FAMILIES = {family.name: family for family in _ALL}
