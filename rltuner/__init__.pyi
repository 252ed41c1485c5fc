# The public names. `lazy_loader` reads this file too.

from .analysis.comparison import Comparison as Comparison
from .analysis.curves import History as History
from .analysis.evaluation import Evaluation as Evaluation
from .api.arranging import arrange as arrange
from .api.composing import compose as compose
from .api.evaluating import compare as compare
from .api.evaluating import evaluate as evaluate
from .api.evaluating import write_report as write_report
from .api.melody import Melodies as Melodies
from .api.melody import Melody as Melody
from .api.melody import read as read
from .api.model import Model as Model
from .api.model import load as load
from .api.rules import Rules as Rules
from .api.rules import check_rule as check_rule
from .api.scoring import Scored as Scored
from .api.scoring import plot_probabilities as plot_probabilities
from .api.scoring import score as score
from .api.taste import describe_taste as describe_taste
from .api.taste import worth_rating as worth_rating
from .api.tuner import RLTuner as RLTuner
from .backend.minibatch import Minibatch as Minibatch
from .errors import RLTunerError as RLTunerError
from .errors import RLTunerWarning as RLTunerWarning
from .music.events import Note as Note
from .pretraining.pretrain import Pretrained as Pretrained
from .pretraining.pretrain import pretrain as pretrain
from .rewards.rules.batch import Batch as Batch
from .sweeps.ranking import Sweep as Sweep
from .sweeps.run import sweep as sweep
from .tuning.algorithm import Algorithm as Algorithm
from .tuning.algorithm import Episodes as Episodes
from .tuning.algorithm import option as option
from .tuning.reporters import Update as Update

__version__: str
