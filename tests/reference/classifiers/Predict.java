import java.io.FileReader;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/**
 * Usage: Predict ARFF ROWS CLASSIFIER [OPTION...]. Trains on the file, whose first attribute is the
 * weight and whose second is the class. Prints a tree's number of leaves, and then the probabilities
 * for the first rows, of every class but the first.
 */
public class Predict {
  public static void main(String[] arguments) throws Exception {
    Instances data = new Instances(new FileReader(arguments[0]));
    for (int i = 0; i < data.numInstances(); i++) {
      data.instance(i).setWeight(data.instance(i).value(0));
    }
    data.deleteAttributeAt(0);
    data.setClassIndex(0);
    Classifier model =
        Classifier.forName(arguments[2], Arrays.copyOfRange(arguments, 3, arguments.length));
    model.buildClassifier(data);
    if (model instanceof J48) {
      System.out.println((int) ((J48) model).measureNumLeaves());
    }
    for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
      double[] chances = model.distributionForInstance(data.instance(i));
      for (int label = 1; label < chances.length; label++) {
        System.out.printf(java.util.Locale.ROOT, "%.7f%c", chances[label],
            label + 1 < chances.length ? ' ' : '\n');
      }
    }
  }
}
