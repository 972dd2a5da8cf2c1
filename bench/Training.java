import java.io.FileReader;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.Utils;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.Discretize;

/**
 * Times Weka's training on an ARFF file, in CPU seconds of this thread alone, so that the JVM's start,
 * its compiler and its garbage collector are left out.
 */
public class Training {
  interface Work {
    void run() throws Exception;
  }

  static Instances binned;

  /** Prints the median time of some runs, which follow one that warms the code up. */
  static void time(String name, int repeats, Work work) throws Exception {
    work.run();
    long[] times = new long[repeats];
    for (int i = 0; i < repeats; i++) {
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      work.run();
      times[i] = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
    }
    Arrays.sort(times);
    System.out.println(name + " " + times[repeats / 2] / 1e9);
  }

  static void train(String name, int repeats, Instances data, String kind, String options)
      throws Exception {
    Classifier model = Classifier.forName("weka.classifiers." + kind, Utils.splitOptions(options));
    time(name, repeats, () -> model.buildClassifier(data));
    double right = 0;
    for (int i = 0; i < data.numInstances(); i++) {
      right += model.classifyInstance(data.instance(i)) == data.instance(i).classValue() ? 1 : 0;
    }
    System.out.println(name + "_accuracy " + right / data.numInstances());
  }

  public static void main(String[] arguments) throws Exception {
    Instances data = new Instances(new FileReader(arguments[0]));
    data.setClassIndex(data.numAttributes() - 1);
    time("bins", 1, () -> {
      Discretize filter = new Discretize();
      filter.setOptions(Utils.splitOptions("-F -B 5"));
      filter.setInputFormat(data);
      binned = Filter.useFilter(data, filter);
    });
    train("nb", 3, binned, "bayes.NaiveBayes", "");
    train("tan", 3, binned, "bayes.BayesNet",
        "-D -Q weka.classifiers.bayes.net.search.local.TAN -- -S ENTROPY");
    train("aode", 3, binned, "bayes.AODE", "");
    train("c45", 1, data, "trees.J48", "");
  }
}
